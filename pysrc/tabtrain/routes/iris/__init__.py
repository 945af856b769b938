"""#/iris"""
