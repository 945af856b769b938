"""#/digits"""
