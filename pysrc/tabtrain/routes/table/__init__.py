"""#/table"""
