"""The JSON API. The pages act through it too."""
