"""Each job that a user asks for, put together from the packages below it."""
