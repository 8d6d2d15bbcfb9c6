$schema: https://json-schema.org/draft/2020-12/schema
title: avsrbench config
description: docs/configuration.md explains each key. A corpus format and a model family add their own settings.
type: object
required: [results]
additionalProperties: false
properties:
  results: {type: string, pattern: '^[^{}]+$', description: a folder's path without braces}
  corpora: {$ref: '#/$defs/named', additionalProperties: {$ref: '#/$defs/corpus'}}
  models: {$ref: '#/$defs/named', additionalProperties: {$ref: '#/$defs/model'}}
  imports: {type: [array, 'null'], items: {$ref: '#/$defs/import'}}
  conditions: {$ref: '#/$defs/named', additionalProperties: {$ref: '#/$defs/condition'}}
  tables: {$ref: '#/$defs/named', additionalProperties: {$ref: '#/$defs/table'}}
  figures: {$ref: '#/$defs/named', additionalProperties: {$ref: '#/$defs/table'}}
  exports:
    type: object
    additionalProperties: false
    properties: {tokenizer: {type: string}, units: {type: string}}
  events: {type: [object, 'null']}
  timing_clips: {type: integer, minimum: 1, default: 20}
  shards: {$ref: '#/$defs/shards', default: 4}
  landmark_stride: {type: integer, minimum: 1, maximum: 25}
  max_unreadable: {type: number, minimum: 0, maximum: 1, default: 0.05}
  max_faceless: {type: number, minimum: 0, maximum: 1, default: 0.05}

$defs:
  name:
    type: string
    pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,79}$'
    description: a name of letters, digits, dots, dashes and underscores (a `label` may hold any text)
  named: {type: [object, 'null'], propertyNames: {$ref: '#/$defs/name'}}
  names: {type: array, items: {$ref: '#/$defs/name'}}
  label: {type: [string, number]}
  modality: {enum: [vo, ao, av]}
  ids: {type: [string, array], items: {type: string}}
  speakers: {type: array, minItems: 1, items: {type: [string, integer]}}
  shards: {type: integer, minimum: 1, maximum: 999}

  corpus:
    type: object
    properties:
      format: {type: string}
      label: {$ref: '#/$defs/label'}
      root: {type: string}
      ids: {$ref: '#/$defs/ids'}
      speakers: {$ref: '#/$defs/speakers'}
      except_speakers: {$ref: '#/$defs/speakers'}
      sample: {type: integer, minimum: 1}
      seed: {type: integer, default: 0}
      cropped: {type: boolean, default: false}
      landmarks: {type: string}
      faces:
        type: [string, object]
        additionalProperties: false
        properties: {pipeline: {type: string}, detector_weights: {type: string}, landmark_weights: {type: string}}
      active_speaker:
        type: [boolean, object]
        additionalProperties: false
        properties: {weights: {type: string}}
      speaker_detection:
        type: [boolean, object]
        additionalProperties: false
        properties: {weights: {type: string}, framing: {enum: [box, wide]}}
      shards: {$ref: '#/$defs/shards'}
      download: {type: boolean, default: false}
      generate: {type: object}

  model:
    type: object
    properties:
      family: {type: string}
      label: {$ref: '#/$defs/label'}
      modalities: {type: array, items: {$ref: '#/$defs/modality'}, minItems: 1, uniqueItems: true}
      corpora: {$ref: '#/$defs/names'}
      tables: {$ref: '#/$defs/names'}
      training_hours: {type: number, minimum: 0}
      obtain: {type: string}
      by_name: {type: boolean}
      trained_as: {$ref: '#/$defs/name'}
      train:
        type: object
        required: [data]
        properties:
          data: {$ref: '#/$defs/corpus', properties: {corpus: {$ref: '#/$defs/name'}}}

  import:
    type: object
    required: [model, modality, corpus, hypotheses]
    additionalProperties: false
    properties:
      model: {$ref: '#/$defs/name'}
      label: {$ref: '#/$defs/label'}
      modality: {$ref: '#/$defs/modality'}
      corpus: {$ref: '#/$defs/name'}
      hypotheses: {type: string}
      references: {type: string}
      layout: {enum: [auto, lines, ids]}

  condition:
    type: object
    additionalProperties: false
    dependentRequired: {noise: [snr], snr: [noise]}
    properties:
      label: {$ref: '#/$defs/label'}
      corpora: {$ref: '#/$defs/names'}
      models: {$ref: '#/$defs/names'}
      seed: {type: integer}
      noise: {type: string}
      snr:
        type: [number, array]
        minimum: -60
        maximum: 100
        minItems: 1
        uniqueItems: true
        items: {type: number, minimum: -60, maximum: 100}
      video: {enum: [frozen, swapped, delayed, stretched, rapid_motion, low_light, occlusion]}
      ids: {$ref: '#/$defs/ids'}
      seconds: {type: number, minimum: -60, maximum: 60}
      factor: {type: number, minimum: 0.1, maximum: 10}

  table:
    type: object
    required: [rows, columns]
    additionalProperties: false
    properties:
      caption: {type: string}
      notes: {type: array, items: {type: string}}
      stub: {type: array, items: {type: string}}
      every_model: {type: boolean}
      select: {$ref: '#/$defs/header'}
      rows: {$ref: '#/$defs/headers'}
      columns: {$ref: '#/$defs/headers'}
      examples:
        type: object
        additionalProperties: false
        properties: {count: {type: integer, minimum: 1}, seed: {type: integer}}
      list: {type: object, minProperties: 1, additionalProperties: {type: string}}
      plot:
        type: object
        additionalProperties: false
        properties:
          kind: {enum: [lines, samples]}
          x_label: {type: string}
          y_label: {type: string}
          counts: {type: boolean}
          line_after: {type: string}
  headers: {type: array, minItems: 1, items: {$ref: '#/$defs/header'}}
  header:
    type: object
    additionalProperties: false
    properties:
      label: {type: [string, number, array], minItems: 1, items: {$ref: '#/$defs/label'}}
      each: {enum: [model, modality, corpus, condition, noise, probe, degradation]}
      supporting: {type: boolean}
      then: {$ref: '#/$defs/headers'}
      x: {type: number}
      model: {type: string}
      modality: {$ref: '#/$defs/modality'}
      corpus: {type: [string, array], items: {type: string}}
      condition: {type: string}
      measure: {type: string}
      difference: {type: array, minItems: 2, maxItems: 2, items: {$ref: '#/$defs/header'}}
      absolute: {type: boolean}
      against: {$ref: '#/$defs/header'}
      quoted: {type: [number, object], additionalProperties: {type: number}}
      note: {type: string}
      where: {$ref: '#/$defs/filters'}
      having: {$ref: '#/$defs/filters'}
  filters:
    type: object
    additionalProperties:
      type: [string, number, boolean, array, object]
      items: {type: [string, number, boolean, 'null']}
      additionalProperties: false
      properties: {from: {type: number}, above: {type: number}, below: {type: number}, present: {type: boolean}}
