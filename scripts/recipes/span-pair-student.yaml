# A small encoder that learns from a larger model's predictions. There is much such data, so steps are large.
model: span-pair
backbone: sentence-transformers/all-MiniLM-L6-v2
per_device_train_batch_size: 48
num_train_epochs: 8
learning_rate: 4.0e-4
