"""#/neuron"""
