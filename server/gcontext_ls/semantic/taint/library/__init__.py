"""What code outside the file does with a secret. A function that no table lists neither shows nor returns one."""
