"""What a trained model needs in order to predict. The exported Python script carries it whole."""
