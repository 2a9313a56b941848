"""What comes in with a request: who may send it, its forms and files, and the words of a refusal."""
