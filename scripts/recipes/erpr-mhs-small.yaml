# The defaults of --model erpr-mhs on a small encoder.
model: erpr-mhs
backbone: sentence-transformers/all-MiniLM-L6-v2
max_relative_distance: 4
grc_weight: 1.0
