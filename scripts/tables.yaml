# What scripts/reproduce.py runs. A row names a file of recipes/, a corpus, and what it changes in the recipe (`set`).
# It is scored on the test split, in the `view` and `mode` that it names. A table's `every` applies to all its rows.
# `teachers` names an earlier row's run, from whose first `teacher_count` seeds this one is distilled. A table `shows`
# F1, what was `found` or the `gap` of the scores. A corpus without dev data keeps the last step. In an `unbroken` one,
# line breaks become spaces. With `sets_of`, seed 1 learns from so many first documents, seed 2 from the next, and so on.
# `published` is entity and relation F1 as the paper prints them. `plot` names the setting that a table sweeps.

corpora:  # paths under --data
  conll04: {name: CoNLL04, train: conll04/train.json, dev: conll04/dev.json, test: conll04/test.json}
  conll04-train-dev:
    name: CoNLL04 (learning from train plus dev)
    train: [conll04/train.json, conll04/dev.json]
    test: conll04/test.json
  conll04-news:  # docs/results.md says what the news are
    name: CoNLL04 (learning from model-labelled news too)
    train: conll04/train.json
    dev: conll04/dev.json
    test: conll04/test.json
    unlabelled: news.jsonl
  conll04-columns:
    name: CoNLL04 (multi-head split)
    train: conll04-columns/train.txt
    dev: conll04-columns/dev.txt
    test: conll04-columns/test.txt
  mspt: {name: MSPT, train: mspt/train, dev: mspt/dev, test: mspt/test}
  mspt-train-dev: {name: MSPT (learning from train plus dev), train: [mspt/train, mspt/dev], test: mspt/test}
  mspt-negatives: {name: MSPT, train: mspt/train, dev: mspt/dev, test: mspt/test, negatives: negatives}
  mspt-ten: {name: MSPT (ten documents), train: mspt/train, dev: mspt/dev, test: mspt/test, sets_of: 10}
  mspt-ten-raw:
    name: MSPT (ten documents, and the others as raw text)
    train: mspt/train
    dev: mspt/dev
    test: mspt/test
    sets_of: 10
    unlabelled: mspt/train
  sofc: {name: SOFC-Exp, train: sofc/train.jsonl, dev: sofc/dev.jsonl, test: sofc/test.jsonl}
  sofc-unbroken:
    name: SOFC-Exp (without line breaks)
    train: sofc/train.jsonl
    dev: sofc/dev.jsonl
    test: sofc/test.jsonl
    unbroken: true
  scierc:
    name: SciERC
    train: scierc/train.json
    dev: scierc/dev.json
    test: scierc/test.json
    symmetric: [COMPARE, CONJUNCTION]
  scierc-train-dev:
    name: SciERC (learning from train plus dev)
    train: [scierc/train.json, scierc/dev.json]
    test: scierc/test.json
    symmetric: [COMPARE, CONJUNCTION]
  ace05: {name: ACE05, train: ace05/train.json, dev: ace05/dev.json, test: ace05/test.json}  # DyGIE files

views:  # ways to run the same weights
  plain: {}
  given-spans: {given: spans}
  no-gate: {load: {use_gate: false}}
  no-grammar: {load: {constrained: false}}
  no-vote: {load: {use_pair_vote: false}}
  articles: {join: 20}
  unbroken: {unbroken: true}
  scierc-texts: {texts: scierc}  # another corpus's test texts, in which there is nothing to find
  conll04-texts: {texts: conll04}

tables:
  span-pair:
    title: SpanPairForJointRE
    every: {recipe: span-pair, corpus: conll04}
    rows:
      - {label: "CoNLL04, roberta-base"}
      - {label: "The same, 20 sentences to a document", view: articles}
      - {label: "CoNLL04, roberta-base, on train plus dev", corpus: conll04-train-dev, set: {relation_threshold: 0.35}}
      - label: "CoNLL04, roberta-large, on train plus dev"
        corpus: conll04-train-dev
        set: {backbone: FacebookAI/roberta-large, relation_threshold: 0.35}
      - {label: "CoNLL04, MiniLM-L6", recipe: span-pair-small}
      - {label: "The same, 20 sentences to a document", recipe: span-pair-small, view: articles}
      - label: "CoNLL04, MiniLM-L6, on train plus dev"
        recipe: span-pair-small
        corpus: conll04-train-dev
        set: {relation_threshold: 0.35}
      - {label: "MSPT, roberta-base", corpus: mspt}
      - {label: "MSPT, roberta-base, on train plus dev", corpus: mspt-train-dev, set: {relation_threshold: 0.52}}
      - {label: "MSPT, MiniLM-L6", recipe: span-pair-small, corpus: mspt}
      - {label: "SciERC, roberta-base", corpus: scierc}
      - {label: "SciERC, roberta-base, on train plus dev", corpus: scierc-train-dev, set: {relation_threshold: 0.34}}

  papers:
    title: Whole papers, with the gate
    every: {recipe: span-pair-small, corpus: sofc}
    rows:
      - {label: "SOFC, MiniLM-L6"}
      - {label: The same weights without the gate, view: no-gate}
      - {label: The same weights on texts without line breaks, view: unbroken}
      - {label: "SOFC without line breaks, MiniLM-L6", corpus: sofc-unbroken}
      - {label: "SOFC, roberta-base", recipe: span-pair}
      - {label: The same weights without the gate, recipe: span-pair, view: no-gate}
      - {label: "SOFC without line breaks, roberta-base", recipe: span-pair, corpus: sofc-unbroken}
      - {label: "SOFC, erpr-mhs on MiniLM-L6, 5 epochs", recipe: erpr-mhs-small, set: {num_train_epochs: 5}}
      - {label: "SOFC, bart-ner on t5-small, 5 epochs", recipe: bart-ner-t5, set: {num_train_epochs: 5}}
      - {label: "MSPT with papers as negatives, MiniLM-L6", corpus: mspt-negatives}
      - {label: The same weights without the gate, corpus: mspt-negatives, view: no-gate}
      - {label: "MSPT with papers as negatives, roberta-base", recipe: span-pair, corpus: mspt-negatives}
      - {label: The same weights without the gate, recipe: span-pair, corpus: mspt-negatives, view: no-gate}

  distill:
    title: Students of roberta-base models, CoNLL04
    every: {recipe: distill, corpus: conll04-news, teachers: span-pair_conll04}
    rows:
      - {label: "MiniLM-L6, from one teacher, 5 epochs a stage", set: {num_train_epochs: 5}}
      - {label: "MiniLM-L6, from three", teacher_count: 3}
      - {label: "roberta-base with 6 layers, from three", teacher_count: 3, set: {layers: 6}}

  few:
    title: Ten annotated documents of MSPT, MiniLM-L6 (each seed has other documents)
    every: {recipe: span-pair-small}
    rows:
      - {label: Alone, corpus: mspt-ten}
      - {label: "With the other 140 as `--unlabelled`", corpus: mspt-ten-raw}

  calibration:
    title: How well the scores are calibrated, on MSPT's test split
    shows: gap
    every: {corpus: mspt}
    rows:
      - {label: "span-pair, MiniLM-L6, with negatives", recipe: span-pair-small, corpus: mspt-negatives}
      - {label: "erpr-mhs, MiniLM-L6, 3 epochs", recipe: erpr-mhs-small, set: {num_train_epochs: 3}}
      - {label: "erpr-mhs, MiniLM-L6, 6 epochs", recipe: erpr-mhs-small, set: {num_train_epochs: 6}}
      - {label: "bart-ner, t5-small, 3 epochs", recipe: bart-ner-t5, set: {num_train_epochs: 3, eval_steps: 0.5}}

  negatives:
    title: What MSPT models on MiniLM-L6 find in text of other kinds
    shows: found
    every: {recipe: span-pair-small, corpus: mspt}
    rows:
      - {label: "SciERC's test texts", view: scierc-texts}
      - {label: With negatives, view: scierc-texts, corpus: mspt-negatives}
      - {label: "CoNLL04's test texts", view: conll04-texts}
      - {label: With negatives, view: conll04-texts, corpus: mspt-negatives}

  erpr-mhs:
    title: ErprMhsForJointRE, our defaults
    every: {recipe: erpr-mhs, corpus: conll04-columns}
    rows:
      - {label: "CoNLL04, bert-base-cased", published: [86.23, 64.44]}
      - {label: "The same, relaxed with given spans", view: given-spans, mode: relaxed, published: [94.06, 68.81]}
      - {label: "MSPT, MiniLM-L6", recipe: erpr-mhs-small, corpus: mspt}

  bart-ner:
    title: BartNerPositionForRE, our defaults (the published figures are BART-large's and t5-v1_1-base's)
    every: {recipe: bart-ner, corpus: conll04}
    rows:
      - {label: "CoNLL04, bart-base", published: [85.06, 64.30]}
      - {label: "The same weights without the grammar", view: no-grammar}
      - {label: "The same weights without the pair vote", view: no-vote}
      - {label: "CoNLL04, bart-base, no position feature", set: {use_position_feature: false}, published: [84.52, 63.98]}
      - {label: "The same weights without the pair vote", set: {use_position_feature: false}, view: no-vote}
      - {label: "CoNLL04, t5-small", recipe: bart-ner-t5, published: [28.69, 15.44]}
      - {label: "The same weights without the pair vote", recipe: bart-ner-t5, view: no-vote}
      - {label: "CoNLL04, t5-small, no position feature", recipe: bart-ner-t5, set: {use_position_feature: false}}
      - label: The same weights without the pair vote
        recipe: bart-ner-t5
        set: {use_position_feature: false}
        view: no-vote
      - {label: "MSPT, t5-small", recipe: bart-ner-t5, corpus: mspt}
      - {label: "MSPT, t5-small, no position feature", recipe: bart-ner-t5, corpus: mspt, set: {use_position_feature: false}}
      - {label: "MSPT, bart-base, a shorter recipe without swaps or vote", recipe: bart-ner-short, corpus: mspt}

  erpr-ablation-small:
    title: The eRPR ablation on MiniLM-L6, CoNLL04
    every: {recipe: erpr-mhs-small, corpus: conll04-columns}
    rows:
      - {label: "Row 2: BERT", set: {fusion: none, grc_weight: 0.0}}
      - {label: "Row 3: APR layers", set: {fusion: apr, grc_weight: 0.0}}
      - {label: "Row 4: eRPR layers", set: {grc_weight: 0.0}}
      - {label: "Row 5: APR layers and GRC", set: {fusion: apr}}
      - {label: "Row 6: eRPR layers and GRC"}

  erpr-table-1:
    title: Zhao et al., Table 1, at the published settings
    every: {recipe: erpr-mhs-paper, corpus: conll04-columns}
    rows:
      - {label: "CoNLL04, strict", published: [86.23, 64.44]}
      - {label: "CoNLL04, relaxed", view: given-spans, mode: relaxed, published: [94.06, 68.81]}
      - {label: "ACE05, strict", corpus: ace05, published: [85.45, 60.72]}

  erpr-table-2:
    title: Zhao et al., Table 2, CoNLL04
    every: {recipe: erpr-mhs-paper, corpus: conll04-columns}
    rows:
      - label: "Row 1: BiLSTM, on BERT's embeddings in place of word2vec"
        set: {lstm_layers: 3, fusion: none, grc_weight: 0.0, head_learning_rate: 1.0e-3}
        published: [83.90, 62.04]
      - {label: "Row 2: BERT", set: {fusion: none, grc_weight: 0.0}, published: [86.00, 63.83]}
      - {label: "Row 3: APR layers", set: {fusion: apr, grc_weight: 0.0}, published: [86.00, 63.96]}
      - {label: "Row 4: eRPR layers", set: {grc_weight: 0.0}, published: [86.15, 64.21]}
      - {label: "Row 5: APR layers and GRC", set: {fusion: apr}, published: [86.22, 64.24]}
      - {label: "Row 6: eRPR layers and GRC", published: [86.23, 64.44]}

  erpr-table-2-ace05:
    title: Zhao et al., Table 2, ACE05
    every: {recipe: erpr-mhs-paper, corpus: ace05}
    rows:
      - label: "Row 1: BiLSTM, on BERT's embeddings in place of word2vec"
        set: {lstm_layers: 3, fusion: none, grc_weight: 0.0, head_learning_rate: 1.0e-3}
        published: [84.49, 58.82]
      - {label: "Row 2: BERT", set: {fusion: none, grc_weight: 0.0}, published: [84.96, 59.99]}
      - {label: "Row 3: APR layers", set: {fusion: apr, grc_weight: 0.0}, published: [85.36, 60.52]}
      - {label: "Row 4: eRPR layers", set: {grc_weight: 0.0}, published: [85.41, 60.66]}
      - {label: "Row 5: APR layers and GRC", set: {fusion: apr}, published: [85.39, 60.61]}
      - {label: "Row 6: eRPR layers and GRC", published: [85.45, 60.72]}

  erpr-figure-4:
    title: Zhao et al., Figure 4, with our defaults on MiniLM-L6 in place of their settings on BERT
    plot: max_relative_distance
    every: {recipe: erpr-mhs-small, corpus: conll04-columns}
    rows:
      - {label: δ = 0, set: {max_relative_distance: 0}}
      - {label: δ = 1, set: {max_relative_distance: 1}}
      - {label: δ = 2, set: {max_relative_distance: 2}}
      - {label: δ = 4, set: {max_relative_distance: 4}}
      - {label: δ = 8, set: {max_relative_distance: 8}}
      - {label: δ = 16, set: {max_relative_distance: 16}}
      - {label: δ = 32, set: {max_relative_distance: 32}}
      - {label: δ = 64, set: {max_relative_distance: 64}}

  erpr-figure-5:
    title: Zhao et al., Figure 5, with our defaults on MiniLM-L6 in place of their settings on BERT
    plot: grc_weight
    every: {recipe: erpr-mhs-small, corpus: conll04-columns}
    rows:
      - {label: λ = 0.0, set: {grc_weight: 0.0}}
      - {label: λ = 0.2, set: {grc_weight: 0.2}}
      - {label: λ = 0.4, set: {grc_weight: 0.4}}
      - {label: λ = 0.6, set: {grc_weight: 0.6}}
      - {label: λ = 0.8, set: {grc_weight: 0.8}}
      - {label: λ = 1.0, set: {grc_weight: 1.0}}

  pointer-table-2:
    title: Liu and Matsumoto, Table 2, on MSPT (the published figures are on their own Procedure data)
    every: {recipe: bart-ner-paper, corpus: mspt}
    rows:
      - {label: BART-large, published: [81.41, 65.34]}
      - {label: "BART-large, no position feature", set: {use_position_feature: false}, published: [82.52, 65.07]}
      - {label: T5-base, recipe: bart-ner-t5-paper, published: [81.49, 61.08]}
      - label: "T5-base, no position feature"
        recipe: bart-ner-t5-paper
        set: {use_position_feature: false}
        published: [79.54, 59.37]

  pointer-table-3:
    title: Liu and Matsumoto, Table 3 and section 4.3, CoNLL04
    every: {recipe: bart-ner-paper, corpus: conll04}
    rows:
      - {label: BART-large, published: [85.06, 64.30]}
      - {label: "BART-large, no position feature", set: {use_position_feature: false}, published: [84.52, 63.98]}
      - {label: T5-base, recipe: bart-ner-t5-paper, published: [28.69, 15.44]}
      - {label: "T5-base, no position feature", recipe: bart-ner-t5-paper, set: {use_position_feature: false}}

  pointer-stand-ins:
    title: Liu and Matsumoto's recipe, with other backbones and MSPT standing in for theirs
    every: {recipe: bart-ner-paper, corpus: mspt}
    rows:
      - label: CoNLL04, bart-large-cnn for BART-large
        corpus: conll04
        set: {backbone: facebook/bart-large-cnn}
        published: [85.06, 64.30]
      - label: The same without the position feature
        corpus: conll04
        set: {backbone: facebook/bart-large-cnn, use_position_feature: false}
        published: [84.52, 63.98]
      - {label: "MSPT, bart-base for BART-large", set: {backbone: facebook/bart-base}, published: [81.41, 65.34]}
      - label: The same without the position feature
        set: {backbone: facebook/bart-base, use_position_feature: false}
        published: [82.52, 65.07]
      - label: MSPT, t5-small for T5-base
        recipe: bart-ner-t5-paper
        set: {backbone: google-t5/t5-small}
        published: [81.49, 61.08]
      - label: The same without the position feature
        recipe: bart-ner-t5-paper
        set: {backbone: google-t5/t5-small, use_position_feature: false}
        published: [79.54, 59.37]
