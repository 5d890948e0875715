"""A recogniser to use: fitting one, predicting with it, and its live demo."""
