swagger: 2.0
info: {title: Shop, version: '1'}
host: shop.example
basePath: /v1/
schemes: [http, https]
securityDefinitions:
  login: {type: basic}
  app: {type: oauth2, flow: application, tokenUrl: 'https://shop.example/token'}
parameters:
  item: {name: item, in: body, required: true, schema: {$ref: '#/definitions/Item'}}
responses:
  Item: {description: ok, schema: {$ref: '#/definitions/Item'}}
paths:
  /items/{id}:
    parameters:
    - {name: id, in: path, required: true, type: integer}
    get:
      parameters:
      - {name: colours, in: query, type: array, items: {type: string}}
      - {name: sizes, in: query, type: array, items: {type: integer}, collectionFormat: multi}
      - {name: tags, in: query, type: array, items: {type: string}, collectionFormat: pipes}
      responses: {200: {$ref: '#/responses/Item'}}
    put:
      parameters: [{$ref: '#/parameters/item'}]
      responses: {200: {description: ok, schema: {$ref: '#/paths/~1items~1{id}/patch/responses/200/schema'}}}
    patch:
      parameters: [{name: name, in: formData, type: string, required: true}]
      responses: {200: {description: ok, schema: {type: integer}}}
    post:
      produces: [image/png]
      parameters: [{name: photo, in: formData, type: file}]
      responses: {200: {description: ok, schema: {type: file}}}
definitions:
  Item:
    properties:
      name: {type: string, x-nullable: true}
      maker: {$ref: '#/definitions/Gone'}
