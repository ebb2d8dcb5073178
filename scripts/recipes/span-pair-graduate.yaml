# A student's last epochs, on the annotated data alone. Give the student as --from-model.
model: span-pair
num_train_epochs: 5
eval_steps: 0.2
