# The defaults on a small encoder.
model: span-pair
backbone: sentence-transformers/all-MiniLM-L6-v2
