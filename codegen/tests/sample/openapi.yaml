# A small contract with the things that generators get wrong. `src/` is what it must emit.
openapi: 3.1.0
info: { title: Pets, version: 1 }
servers: [{ url: "https://pets.example/v1" }]
paths:
  /pets:
    get:
      operationId: list
      tags: [pets]
      summary: List pets
      parameters:
        - { name: tag, in: query, schema: &words { type: array, items: { type: string } } }
        - { name: ids, in: query, explode: false, schema: *words }
        - { name: url, in: query, schema: { type: string } }
        - { name: age, in: query, schema: { enum: ["<", ">", 24h] } }
      responses:
        200:
          description: The pets.
          content:
            application/xml: { schema: { type: string } }
            application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Pet" } } }
  /pets/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
    patch:
      tags: [pets]
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/Change" } }
      responses: { 204: { description: Changed. } }
  /photos:
    post:
      operationId: addPhoto
      tags: [pets]
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              required: [file]
              properties: { file: { type: string, format: binary }, caption: { type: string } }
      responses: { 204: { description: Added. } }
  /visits:
    post:
      operationId: book
      tags: [pets]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: { required: [reason], properties: { reason: { type: string } } }
      responses: { 204: { description: Booked. } }
  /notes:
    get:
      operationId: notes
      tags: [clinic]
      security: [{ header: [], cookie: [] }, { query: [] }, { basic: [] }, { oauth: [read] }]
      parameters:
        - { name: offset, in: query, schema: { type: integer } }
        - { name: limit, in: query, schema: { type: integer } }
      responses:
        200:
          description: The notes.
          content: { "*/*": { schema: { type: array, items: { $ref: "#/components/schemas/Note" } } } }
        409: { description: Busy., content: { application/json: { schema: { $ref: "#/components/schemas/Cat" } } } }
  /steps:
    get:
      operationId: steps
      tags: [clinic]
      parameters:
        - { name: page, in: query, schema: { type: integer } }
        - { name: limit, in: query, schema: { type: integer } }
      responses:
        200:
          description: The steps.
          content: { application/json: { schema: { type: array, items: { type: integer } } } }
components:
  securitySchemes:
    basic: { type: http, scheme: basic }
    cookie: { type: apiKey, in: cookie, name: sid }
    header: { type: apiKey, in: header, name: X-Key }
    oauth: { type: oauth2, flows: { clientCredentials: { tokenUrl: "https://pets.example/v1/token", scopes: {} } } }
    query: { type: apiKey, in: query, name: key }
  schemas:
    Choice:
      required: [default, other]
      properties: { default: { type: string }, other: { type: string } }
    Note:
      required: [tags, pin]
      properties:
        tags: { type: array, items: { type: string } }
        pin: { type: string, writeOnly: true }
        at: { type: string, format: date-time }
        rank: { type: integer, enum: [1, 2], x-enum-varnames: [low, high] }
        then:
          anyOf:
            - { title: Wait, properties: { type: { const: wait, default: wait } } }
            - { title: Call, properties: { type: { const: call, default: call } } }
        first: &pet { anyOf: [{ $ref: "#/components/schemas/Cat" }, { type: string }] }
        second: *pet
    Change:
      properties:
        choice: { $ref: "#/components/schemas/Choice" }
        name: { anyOf: [{ type: string }, { type: "null" }] }
        note: { anyOf: [{}, { type: "null" }] }
        owner: { type: [string, "null"] }
    Pet:
      oneOf: [{ $ref: "#/components/schemas/Cat" }, { $ref: "#/components/schemas/Dog" }]
      discriminator:
        propertyName: type
        mapping: { cat: "#/components/schemas/Cat", dog: "#/components/schemas/Dog" }
    Cat:
      required: [type]
      properties:
        type: { type: string }
        nickname: { anyOf: [{ type: string }, { type: "null" }] }
    Dog:
      allOf:
        - $ref: "#/components/schemas/Cat"
        - properties:
            mood: { enum: [calm, wild] }
            friend: { $ref: "#/components/schemas/Pet" }
