openapi: 3.0.3
info: { title: Pets, version: 1.4.0 }
servers:
  - url: https://{region}.example.com/{base}/
    variables:
      region: { default: eu }
      base: { default: v2 }
paths:
  /pets:
    get:
      operationId: listPets
      summary: List the café's pets
      tags: [pets]
      parameters:
        - $ref: '#/components/parameters/Limit'
        - { name: X-Trace, in: header, schema: { type: string } }
      responses:
        200:
          content:
            application/json:
              schema: { type: array, items: { $ref: '#/components/schemas/Pet' } }
    post:
      operationId: addPet
      parameters:
        - { name: shop, in: query, required: true, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema: { $ref: '#/components/schemas/Pet' }
    head:
      summary: Count the pets
  /pets/{id}:
    parameters:
      - { name: id, in: path, schema: { type: integer, maximum: 9223372036854775807 } }
    delete:
      summary: Remove a pet
components:
  parameters:
    Limit:
      name: limit
      in: query
      schema: { type: integer, minimum: 1, maximum: 100, default: 20 }
  schemas:
    Named:
      required: [name]
      properties:
        name: { type: string, maxLength: 40 }
    Pet:
      allOf:
        - $ref: '#/components/schemas/Named'
        - properties:
            id: { type: integer, readOnly: true }
            born: { type: string, format: date, default: 2020-01-31 }
            mother: { $ref: '#/components/schemas/Pet' }
