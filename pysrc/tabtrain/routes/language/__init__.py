"""#/language"""
