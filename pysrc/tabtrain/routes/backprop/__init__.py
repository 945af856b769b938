"""#/backprop"""
