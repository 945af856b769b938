collect_ignore = ["make_keras_files.py"]  # it needs Keras
