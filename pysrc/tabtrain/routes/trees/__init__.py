"""#/trees"""
