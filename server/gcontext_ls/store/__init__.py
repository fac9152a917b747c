"""What is kept in the user's home folder: secret values, the choice of backend, and the cloud sign-in."""
