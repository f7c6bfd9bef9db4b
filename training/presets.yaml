# `generator` and `reranker` hold fields of Graph2SeqConfig and GTCVConfig; the rest are those of settings.py.

default: &default
  encoder: sentence-transformers/all-MiniLM-L6-v2
  generator: {}
  schedule: {learning_rate: 2.0e-3, encoder_learning_rate: 2.0e-4}
  augment: 0.5
  reranker_encoder: sentence-transformers/all-MiniLM-L6-v2
  reranker: {graph_layers: 1, loss: listwise}
  reranker_schedule: {learning_rate: 2.0e-4, encoder_learning_rate: 1.0e-4, batch_size: 16, epochs: 2}
  rerank_margin: 1.5
  rerank_top: 3

accurate:
  <<: *default
  encoder: sentence-transformers/all-mpnet-base-v2
  generator: {members: 3}
  schedule: {learning_rate: 1.5e-3, encoder_learning_rate: 6.0e-5}

# Xu et al. (2018)
graph2seq: &graph2seq
  copy_text: false
  generator: &graph2seq_generator
    hidden_size: 300
    word_encoder: none
    graph_encoder: graph2seq
    hops: 10
    embedding_scale: 1.0
    attend_to: nodes
    decoder_type: input_feeding
    evidence: false
    dropout: 0.5
    encoder_dropout: 0.3
    word_dropout: 0.05
    label_smoothing: 0.1
    beam_size: 3
    beam_margin: null
  schedule: {optimizer: adam, learning_rate: 1.0e-3, batch_size: 30, effort: 2.4}

# The BASELINE of Xu et al. (2018)
tree_lstm:
  <<: *graph2seq
  generator:
    <<: *graph2seq_generator
    word_encoder: lstm
    graph_encoder: tree_lstm

# Shao et al. (2020)
gtcv:
  features: order
  generator:
    hidden_size: 300
    word_encoder: gru
    graph_encoder: none
    decoder_type: input_feeding
    evidence: false
    decoder_cell: gru
    copying: gate
    dropout: 0.5
    encoder_dropout: 0.5
    word_dropout: 0.05
    label_smoothing: 0.0
    uniform_init: 0.01
    beam_size: 10
    beam_margin: null
  schedule: {optimizer: adagrad, learning_rate: 0.05, batch_size: 32, effort: 1.2}
  reranker_encoder: google-bert/bert-base-uncased
  reranker: {graph_layers: 3, loss: binary}
  reranker_schedule: {learning_rate: 5.0e-5, encoder_learning_rate: 5.0e-5, batch_size: 4, epochs: 3}
  rerank_top: 10
