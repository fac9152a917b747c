"""The former home of the word lists. Use `data.word_list`."""

from gcontext_ls.secrecy.data import word_list

STAND_INS = word_list("placeholders", "passwords", "tokens")
