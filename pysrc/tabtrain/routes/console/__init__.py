"""#/console"""
