# bart-ner on dense paragraphs in about an hour of one CPU core: fewer epochs than the default, less padding, no swaps
# and no pair loss.
model: bart-ner
backbone: facebook/bart-base
num_train_epochs: 8
train_sampling_strategy: group_by_length
swap_share: 0.0
pairing_weight: 0.0
