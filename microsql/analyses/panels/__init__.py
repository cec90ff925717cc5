"""How many genes does a panel need, which, and which others would do?"""
