"""One module per recipe, each with its experiment as EXPERIMENT."""
