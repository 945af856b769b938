"""#/descent"""
