# The defaults of relex train.
model: span-pair
backbone: FacebookAI/roberta-base
