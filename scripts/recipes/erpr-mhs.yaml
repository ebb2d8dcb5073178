# The defaults of --model erpr-mhs.
model: erpr-mhs
backbone: google-bert/bert-base-cased
