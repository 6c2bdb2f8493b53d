openapi: 3.1.0
info: {title: Wire, version: "1"}
servers: [{url: "http://127.0.0.1:1"}]
security: [{key: []}]
x-shared:
  - &echo {"200": {description: What came, content: {application/json: {schema: {}}}}}
  - &ids {type: array, items: {type: integer}}
paths:
  /jobs:
    get:
      operationId: jobs
      tags: [t]
      parameters: [{name: limit, in: query, schema: {type: number}}, {name: from, in: query, schema: {type: integer}}]
      responses:
        "200":
          description: Newest first
          content:
            application/json:
              schema: {properties: {results: *ids, total: {type: integer}, next: {type: [integer, "null"]}}}
  /spring:
    get:
      operationId: spring
      tags: [t]
      parameters:
        - name: pageable
          in: query
          required: true
          schema: {properties: {page: {type: integer, minimum: 0}, size: {type: integer, minimum: 1}}}
      responses:
        "200":
          description: A page
          content: {application/json: {schema: {properties: {content: *ids, totalElements: {type: integer}}}}}
  /strict:
    get:
      operationId: strict
      tags: [t]
      parameters:
        - {name: page, in: query, schema: {type: integer, default: 1}}
        - {name: have, in: query, schema: {type: integer}}
        - {name: say, in: query, schema: {type: string}}
      responses: {"200": {description: A page, content: {application/json: {schema: *ids}}}}
  /orders:
    post:
      operationId: order
      tags: [t]
      parameters:
        - {name: X-Version, in: header, required: true, schema: {type: string, enum: ["2"]}}
        - {name: Authorization, in: header, required: true, schema: {type: string}}
        - {name: limit, in: query, schema: {type: number, default: 20, maximum: 50}}
        - {name: at, in: query, allowReserved: true, schema: {type: string}}
      requestBody:
        content:
          application/json:
            schema:
              properties:
                id: {type: integer}
                pages: {type: number}
                rush: {type: boolean, default: false}
                kind: {allOf: [{$ref: "#/components/schemas/Kind"}], default: b}
                size: {$ref: "#/components/schemas/Size"}
                filter: {oneOf: [{type: array}, {type: string, pattern: "^[a-z]+:[a-z]+$"}]}
                address:
                  required: [city]
                  properties: {city: {type: string, description: The town}, zipCode: {type: string}}
      responses: *echo
  /rows:
    post:
      operationId: rows
      tags: [t]
      requestBody:
        required: true
        content: {application/json: {schema: {type: array}}, text/csv: {}, application/x-ndjson: {}}
      responses: *echo
    put:
      operationId: sheet
      tags: [t]
      parameters:
        - {name: Content-Type, in: header, required: true, schema: {type: string, enum: [application/json, text/csv]}}
      requestBody: {required: true, content: {application/json: {schema: {type: array}}}}
      responses: *echo
    patch:
      operationId: patch
      tags: [t]
      requestBody:
        content:
          application/json-patch+json: {schema: {type: object}}
          application/merge-patch+json: {schema: {properties: {a: {type: integer}}}}
      responses: *echo
  /rows/photo:
    post:
      operationId: photo
      tags: [t]
      requestBody:
        content:
          application/json: &photo {schema: {properties: {a: {type: integer}, file: {type: string, format: binary}}}}
          multipart/form-data: *photo
      responses: *echo
  /v1/{name}:
    get:
      operationId: named
      tags: [t]
      parameters: [{name: name, in: path, required: true, schema: {type: string, pattern: "^shelves/.+$"}}]
      responses: *echo
  /slip/:id/{part:
    get: {operationId: slip, tags: [t], responses: *echo}
  /upload:
    post: {operationId: upload, tags: [t], servers: [{url: "http://127.0.0.1:2"}], responses: *echo}
  /reset:
    post: {operationId: reset, tags: [t], x-destructive: true, responses: *echo}
  /made:
    post: {operationId: make, tags: [t], responses: {"201": {description: Made}}}
    head: {operationId: peek, tags: [t], responses: *echo}
  /chat:
    post:
      operationId: chat
      tags: [t]
      requestBody: {content: {application/json: {schema: {properties: {stream: {type: boolean}}}}}}
      responses: &either {"200": {description: Either, content: {application/json: {schema: {}}, text/event-stream: {}}}}
    get: {operationId: watch, tags: [t], responses: *either}
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
  schemas:
    Kind: {type: string, enum: [a, b]}
    Size: {type: string, enum: [s, m], default: m}
