"""What is it worth, and why?"""
