const crypto = require('crypto');

function digestOf(text) {
  return crypto.createHash('sha256').update(text).digest('hex');
}

function hashMany() {
  const text = 'x'.repeat(200000);
  for (let i = 0; i < 1000; i++) digestOf(text + i);
}

hashMany();
console.log(process.pid, process.title);
