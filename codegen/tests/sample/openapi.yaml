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
components:
  schemas:
    Change:
      properties:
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
