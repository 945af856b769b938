"""#/playground"""
