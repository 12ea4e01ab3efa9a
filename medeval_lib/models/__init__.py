"""Talking to models: clients, the reply log, benchmarks, and the input of images, volumes and video."""
