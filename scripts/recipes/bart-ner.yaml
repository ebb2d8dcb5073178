# The defaults of --model bart-ner.
model: bart-ner
backbone: facebook/bart-base
