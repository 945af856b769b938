"""Teaching a pretrained network new classes of pictures."""
