"""To be removed once nothing imports it."""

from gcontext_ls.runner.declarations import header_for_run, manifests_for_run

sound_header, sound_facts = header_for_run, manifests_for_run
