# The defaults of --model erpr-mhs on a small encoder.
model: erpr-mhs
backbone: sentence-transformers/all-MiniLM-L6-v2
