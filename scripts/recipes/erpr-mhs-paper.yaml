# Section 4.2 of Zhao et al. Its "decay rate" of 0.05 is read as the share of the peak rate that each epoch takes away:
# 20 epochs, after one of warm-up. The paper gives no batch size, so that is our default.
model: erpr-mhs
backbone: google-bert/bert-base-cased
learning_rate: 5.0e-5
head_learning_rate: 5.0e-5
num_train_epochs: 21
warmup_steps: 0.0476
weight_decay: 0.0
freeze_embeddings: false
fusion: erpr
num_fusion_layers: 2
max_relative_distance: 4
grc_weight: 1.0
label_embedding_size: 50
relation_threshold: 0.5
selection_pairs: all
use_shapes: false
restrict_type_pairs: false
use_distances: false
calibrate: false
