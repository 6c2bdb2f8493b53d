openapi: 3.1.0
info: {title: Shelf, version: "1"}
security: [{key: []}]
paths:
  /books:
    get:
      operationId: list_books
      tags: [books]
      summary: List books
      parameters:
        - {name: limit, in: query, schema: {type: integer, maximum: 100}}
        - {name: offset, in: query, schema: {type: integer}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Book"}}
                  total: {type: integer}
  /books/{title}:
    parameters: [{name: title, in: path, required: true, schema: {type: string}}]
    patch:
      operationId: update_book
      tags: [books]
      summary: Change a book
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Book"}}}}
      responses: {"200": {description: What came, content: {application/json: {schema: {}}}}}
    put:
      operationId: set_cover
      tags: [books]
      summary: Set the cover
      requestBody: {required: true, content: {image/png: {}}}
      responses: {"200": {description: What came, content: {application/json: {schema: {}}}}}
    delete:
      operationId: delete_book
      tags: [books]
      summary: Delete a book
      responses: {"200": {description: What came, content: {application/json: {schema: {}}}}}
  /reset:
    post:
      operationId: reset
      tags: [admin]
      summary: Deletes all data
      responses: {"200": {description: Done}}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
  schemas:
    Book:
      type: object
      properties:
        title: {type: string}
        # A name that means something to another program is an ordinary one here.
        hook: {type: boolean}
        shelf: {anyOf: [{type: integer}, {type: string}]}
