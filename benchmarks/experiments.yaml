# Each group runs each of its `models` on each of its `sets`, as the row MODEL_SET. A row joins the keys of `all`, of its
# set and of its model. These are the runner's; the rest are settings of graphparse.train.
#
#   kind        parser (the default), reranker or t5
#   data        what to train on; its test split is scored, unless `test` names a file or `split` another split
#   sample      the rows to draw from the train, validation and test splits
#   noise       more scores, under each of these
#   card        also write the model's card into model_cards/
#   references  for each set in turn, the published exact match
#
# $ASSISTANTS is the folder of SNIPS as tool calls. $WORD_VECTORS is a file of 300-d vectors in GloVe's text format.

shared:
  small_sets: &small_sets
    geo_anonymised: {data: geo_anonymised}
    jobs_anonymised: {data: jobs_anonymised}
    weather_25spis: {data: "topv2_weather:25spis"}
    geo_funql: {data: "geo:funql"}
    geo_funql_template: {data: "geo:funql_template"}
    geo_sql: {data: "geo:sql"}
    overnight_calendar: {data: overnight_calendar}
  large_sets: &large_sets
    atis_anonymised: {data: atis_anonymised}
    top: {data: top}
    top_in_domain: {data: "top:in_domain"}
    snips_calls: {data: $ASSISTANTS/snips_calls_train.jsonl, test: $ASSISTANTS/snips_calls_test.jsonl}
  graph2seq: &graph2seq {preset: graph2seq, folds: 0, word_vectors: $WORD_VECTORS}
  gtcv: &gtcv {kind: reranker, preset: gtcv, word_vectors: $WORD_VECTORS}
  minilm: &minilm
    reranker_encoder: sentence-transformers/all-MiniLM-L6-v2
    reranker_schedule: {learning_rate: 2.0e-4, encoder_learning_rate: 1.0e-4, epochs: 4}
    rerank_negatives: 3
  generator: &generator {rerank: false}
  match_lstm: &match_lstm
    reranker: {matcher: match_lstm, verification: false}
    reranker_schedule: {learning_rate: 2.0e-3, batch_size: 16, epochs: null, effort: 0.5}
  bert: &bert {reranker: {graph_layers: 0, verification: false}}
  no_verification: &no_verification {reranker: {verification: false}}
  no_graph_layers: &no_graph_layers {reranker: {graph_layers: 0}}

groups:
  Small sets:
    sets: *small_sets
    models:
      default: {card: true, references: [88.1, 92.9]}
      accurate: {preset: accurate}
      t5: {kind: t5, references: [87.5, 93.6, 66.0]}

  Large sets:
    sets: *large_sets
    models:
      default: {card: true, references: [87.3, 82.5, 85.8]}
      accurate: {preset: accurate}
      t5: {kind: t5, references: [90.0, 83.6]}

  What its parts give the default:
    all: {folds: 0}
    sets:
      weather_25spis: {data: "topv2_weather:25spis", noise: ["swap:2"]}
      geo_funql: {data: "geo:funql", noise: ["swap:2", paraphrase]}
    models:
      whole: {}
      without_graph: {features: order, generator: {graph_encoder: none}}
      without_evidence: {generator: {evidence: false}}

  The default on other data:
    sets:
      examples: {data: examples/home_train.tsv, test: examples/home_test.tsv}
      example_calls: {data: examples/calls_train.jsonl, test: examples/calls_test.jsonl}
      top_1000: {data: top, sample: {train: 1000, validation: 100, test: 1500}}
      geo_prolog: {data: "geo:prolog"}
      geo_lambda: {data: "geo:lambda"}
      geo_funql_entities: {data: "geo:funql", entities: geo/entities.json}
      jobs: {data: jobs}
      atis_entities: {data: atis, entities: atis/lexicon.txt}
    models:
      default: {}

  Graph2Seq:
    all: {<<: *graph2seq, card: true}
    sets:
      jobs: {data: jobs_anonymised}
      geo: {data: geo_anonymised}
      atis: {data: atis_anonymised, epochs: 24}
    models:
      graph2seq: {references: [91.2, 88.1, 85.9]}

  Graph2Seq's ablations, on raw questions:
    all: *graph2seq
    sets:
      raw_jobs: {data: jobs, copy_text: true}
      raw_geo: {data: "geo:lambda", entities: geo/entities.json}
      raw_atis: {data: atis, entities: atis/lexicon.txt}
    models:
      all_features: {references: [91.2, 88.1, 85.9]}
      no_order: {features: "dependency,constituency", references: [86.7, 84.4, 82.9]}
      no_dependency: {features: "order,constituency", references: [89.3, 85.8, 83.8]}
      no_constituency: {features: "order,dependency", references: [88.9, 84.7, 84.6]}
      order_alone: {features: order, references: [88.0, 84.8, 83.1]}
      baseline: {preset: tree_lstm, references: [88.1, 84.9, 83.0]}

  Graph2Seq's robustness:
    all: {<<: *graph2seq, noise: ["swap:1", "swap:2", "swap:3", "swap:4", "swap:5", paraphrase]}
    sets:
      atis_dev: {data: atis, entities: atis/lexicon.txt, split: validation}
    models:
      order: {features: order, references: [84.8]}
      dep: {features: dependency, references: [83.5]}
      cons: {features: constituency, references: [82.9]}
      dep_cons: {features: "dependency,constituency", references: [84.0]}
      order_dep: {features: "order,dependency", references: [85.2]}
      order_cons: {features: "order,constituency", references: [84.9]}
      order_dep_cons: {references: [86.0]}

  GTCV, on MiniLM:
    all: {<<: [*gtcv, *minilm]}
    sets:
      jobs: {data: jobs_anonymised, epochs: 80}
      atis: {data: atis_anonymised}
      top_sample: {data: top, sample: {train: 2500, validation: 500, test: 1500}}
    models:
      generator: {<<: *generator, references: [89.3, 82.4]}
      match_lstm: {<<: *match_lstm, references: [90.1, 82.8]}
      minilm: {<<: *bert, references: [90.1, 84.8]}
      gtcv_minilm: {references: [92.9, 87.3]}
      no_verification_minilm: *no_verification
      no_graph_layers_minilm: *no_graph_layers

  GTCV, on BERT-base:
    all: *gtcv
    sets:
      jobs: {data: jobs_anonymised, epochs: 80, rerank_negatives: 3}
      atis: {data: atis_anonymised}
      top: {data: top}
      top_in_domain: {data: "top:in_domain"}
    models:
      bert: {<<: *bert, references: [90.1, 84.8, 80.15]}
      gtcv: {references: [92.9, 87.3, 82.51, 85.84]}
      no_verification: {<<: *no_verification, references: [null, null, 81.16]}
      no_graph_layers: {<<: *no_graph_layers, references: [null, null, 81.26]}

  GTCV's generator and MatchLSTM, on all of TOP:
    all: *gtcv
    sets:
      top: {data: top}
      top_in_domain: {data: "top:in_domain"}
    models:
      generator: {<<: *generator, references: [77.4, 79.82]}
      match_lstm: {<<: *match_lstm, references: [78.31]}
