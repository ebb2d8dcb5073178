# Sections 2 and 3.3 of Liu and Matsumoto. The paper gives no training schedule, so that is our default.
# It reads whole blocks, so the windows are as long as the decoder's 1,024 positions allow.
model: bart-ner
backbone: google/t5-v1_1-base
max_length: 512
max_target_length: 1024
max_decoding_steps: 1024
alpha: 0.5
use_position_feature: true
position_feature_size: 32
constrained: false
normalize_states: false
feed_encoder_states: false
use_distances: false
tagging_weight: 0.0
pairing_weight: 0.0
swap_share: 0.0
freeze_embeddings: false
relation_threshold: 0.0
calibrate: false
