"""#/fire"""
