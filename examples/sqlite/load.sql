-- A small shop: fills two tables, indexes them, and asks a few questions of very different cost.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, cents INTEGER, note TEXT);

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
INSERT INTO customers SELECT i, printf('customer %04d', i), i % 7 FROM n;

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000)
INSERT INTO orders SELECT i, i * 7919 % 2000 + 1, i * 104729 % 9973, printf('%x', i * 2654435761) FROM n;

CREATE INDEX orders_by_customer ON orders (customer);

SELECT count(*), sum(cents) FROM orders;
SELECT region, sum(cents) FROM orders JOIN customers ON customers.id = customer GROUP BY region;
SELECT name, sum(cents) AS spent FROM orders JOIN customers ON customers.id = customer
GROUP BY name ORDER BY spent DESC, name LIMIT 3;
SELECT count(*) FROM orders WHERE note LIKE '%abc%';

UPDATE orders SET cents = cents + 1 WHERE customer % 10 = 0;
DELETE FROM orders WHERE cents < 500;
SELECT count(*), sum(cents) FROM orders;
