"""Teaching a pretrained network with the user's own pictures."""
