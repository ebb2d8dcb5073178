# The defaults of --model bart-ner on a small T5.
model: bart-ner
backbone: google-t5/t5-small
