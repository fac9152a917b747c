"""To be removed once nothing imports it."""

from gcontext_ls.formats.manifest.faults import manifest_key_meant

key_meant = manifest_key_meant
