"""The papers' classes. `argbest.gallery` is their public face."""
