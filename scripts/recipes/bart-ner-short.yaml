# bart-ner on dense paragraphs in about an hour of one CPU core: fewer epochs than the default, and no swaps.
model: bart-ner
backbone: facebook/bart-base
num_train_epochs: 8
learning_rate: 7.5e-5
swap_share: 0.0
