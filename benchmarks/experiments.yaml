# Each row: the data, the settings of graphparse.train, and what to score on (default: the benchmark's test split).
# `reference` is the exact match that the papers give: the same model's, or else the better of the two.
# `card` also writes the model's card into model_cards/.

The default preset:
  examples: {data: examples/home_train.tsv, test: examples/home_test.tsv}
  geo_funql: {data: "geo:funql", card: true}
  example_calls: {data: examples/calls_train.jsonl, test: examples/calls_test.jsonl}
  atis_anonymised: {data: atis_anonymised, card: true, reference: 87.3}
  top: {data: top, card: true, reference: 82.5}
  top_in_domain: {data: "top:in_domain", reference: 85.8}

The default generator alone (no folds, so confidence is not calibrated):
  snips_calls: {data: $ASSISTANTS/snips_calls_train.jsonl, test: $ASSISTANTS/snips_calls_test.jsonl, folds: 0}
  geo_prolog: {data: "geo:prolog", folds: 0}
  geo_lambda: {data: "geo:lambda", folds: 0}
  geo_sql: {data: "geo:sql", folds: 0}
  geo_funql_template: {data: "geo:funql_template", folds: 0}
  geo_funql_entities: {data: "geo:funql", folds: 0, entities: geo/entities.json}
  geo_anonymised: {data: geo_anonymised, folds: 0, reference: 88.1}
  jobs: {data: jobs, folds: 0}
  jobs_anonymised: {data: jobs_anonymised, folds: 0, reference: 92.9}
  atis_entities_8_epochs: {data: atis, folds: 0, epochs: 8, entities: atis/lexicon.txt}
  overnight_calendar: {data: overnight_calendar, folds: 0}
  weather_25spis: {data: "topv2_weather:25spis", folds: 0}

The papers' presets (without word vectors; trees from the built-in parser):
  graph2seq_geo: {data: geo_anonymised, preset: graph2seq, folds: 0, reference: 88.1}
  graph2seq_jobs: {data: jobs_anonymised, preset: graph2seq, folds: 0, reference: 91.2}
  graph2seq_atis: {data: atis_anonymised, preset: graph2seq, folds: 0, reference: 85.9}
  gtcv_atis_minilm:
    data: atis_anonymised
    preset: gtcv
    keep_reranker: true
    reranker_encoder: sentence-transformers/all-MiniLM-L6-v2
    reranker_schedule: {learning_rate: 2.0e-4, encoder_learning_rate: 1.0e-4, epochs: 2}
    rerank_top: 5
    reference: 87.3
